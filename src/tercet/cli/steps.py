from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from tercet.cli import options
from tercet.cli.output import emit, note
from tercet.cli.outputs import check_outputs

FORMAT_OF_ENDING = {".md": "markdown", ".html": "html", ".htm": "html"}


@options.reads_table
def steps(
    data: options.Data,
    reading: options.Reading,
    model: options.Learner,
    settings: options.Set = None,
    validation: options.Validation = None,
    prefer: options.Prefer = None,
    task: options.Task = None,
    form: Annotated[
        Literal["text", "markdown", "html"] | None,
        Option("--format", "-f", help="Default: as the output's name ends, or text."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write to this file.")] = None,
    most: Annotated[
        int | None,
        Option(min=1, help="How many nodes, rounds, weight updates or SMO pairs to show."),
    ] = None,
    lang: options.Lang = "en",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Show a learner's calculation step by step, to check against a textbook.

    Example: tercet steps lenses --model id3
    """
    check_outputs([output], [data, validation])
    from tercet.explain.steps import steps as work_through
    from tercet.runtime.files import write_whole

    worked = work_through(
        data,
        model,
        reading.target,
        settings=options.parse_settings(settings),
        ignore=reading.ignored,
        keep=reading.kept,
        task=task,
        validation=validation,
        prefer=options.column_list(prefer),
        most=most,
        lang=lang,
        seed=seed,
        n_jobs=jobs,
        **reading.file_options,
    )
    chosen = form or FORMAT_OF_ENDING.get(output.suffix.lower() if output else "", "text")
    writers = {"text": worked.to_text, "markdown": worked.to_markdown, "html": worked.to_html}
    text = writers[chosen]()
    if output:
        write_whole(output, text + "\n")
    else:
        emit(text)
    for line in worked.notes:
        note(line)
