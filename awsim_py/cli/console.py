"""The terminal: messages on stderr, and results on stdout."""

from collections.abc import Iterable

from rich.console import Console

# Users' paths and names pass through here, so nothing is read as markup.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def prepare_ros() -> None:
    from awsim_py.ros import bootstrap

    def progress(packages: list[str]) -> Iterable[str]:
        from rich.progress import track

        messages.print(
            f"Generating {', '.join(packages)}. This happens once, and takes a minute or more."
        )
        return track(packages, "Message packages", console=messages)

    bootstrap.prepare(progress)
