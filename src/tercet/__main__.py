"""Where the `tercet` command starts."""

import os
import signal


def main() -> None:
    # Until the command line is loaded there is nothing to clean up, and nothing to say.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, _: os._exit(128 + number))
    from tercet import cli

    cli.main()


if __name__ == "__main__":
    main()
