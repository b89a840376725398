import gc
import os
import sys


def run() -> None:
    gc.disable()  # we make many tuples and few cycles; commands that keep running turn it on
    if sys.argv[1:3] in (["hook", "before"], ["hook", "tool"]):
        from ai_context.hooks import quick

        if quick.has_nothing_to_say(sys.argv[1:]):
            os._exit(0)
    from ai_context.cli.main import main

    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # every file is closed, and tidying up memory costs a tenth of a command


if __name__ == "__main__":
    if not __package__:  # run by its path, as tools do when the package is not installed
        sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    run()
