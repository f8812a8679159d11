"""One offline HTML page about a comparison, a training or an evaluation.

subject      what the three results have in common, and which models the figures come from
verdict      the finding, in sentences
leaderboard, data, mistakes, columns, curves, regions, trees
             a section each, as plain data for `templates/`
plots        Matplotlib, for the sections that need it
words        `phrases/`, and the ways of writing names and figures
page         all of it, put together
"""

from tercet.report.page import notebook_html, write_report

__all__ = ["notebook_html", "write_report"]
