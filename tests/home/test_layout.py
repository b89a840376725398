from pathlib import Path

import pytest

from ai_context.home import layout
from tests.home.busy_hub import use_most_features
from tests.support import git, needs_git, run, tree

# Each file in one of these needs a row of its own.
MIXED_FOLDERS = {"", layout.MEMORY, layout.LOCAL, layout.CACHE, layout.LOGS, layout.EXPORTS}


@needs_git
@pytest.mark.long
def test_every_file_that_the_features_write_is_in_the_table(hub, home, shop):
    use_most_features(hub, home, shop)
    git(home, "init", "--bare", "shared.git")
    hub.history.set_remote(str(home / "shared.git"))
    hub.history.sync_remote()
    run("watch", "--once")
    run("purge", "Forgotten", "--apply")
    written = [path for path, data in tree(hub.root).items() if data is not None]
    assert [path for path in written if layout.place_of(path).path in MIXED_FOLDERS] == []
    assert len({layout.place_of(path) for path in written}) > 20


def test_a_row_inside_a_folder_is_backed_up_and_tracked_if_the_folder_is():
    for place in layout.PLACES.values():
        around = layout.place_of(place.path.rpartition("/")[0])
        assert place.backed_up >= around.backed_up and place.tracked >= around.tracked


def test_backups_history_and_new_hubs_go_by_the_table(hub):
    assert layout.backed_up_paths() == ("config.json", "memory", "skills")
    tracked = ("memory/archive", "memory/canonical", "memory/journal", "skills")
    assert layout.tracked_folders() == tracked
    hub.sync()
    assert all(
        Path(hub.root, place.path).is_dir() for place in layout.PLACES.values() if place.premade
    )
