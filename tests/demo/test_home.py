import pytest

from schemas.errors import UsageError
from schemas.home import Home
from tasks.demo.home import clear


@pytest.mark.parametrize("own", ["DEMO", "demo", "DEMO/notes.txt"])
def test_something_of_the_users_that_is_named_demo_does_not_get_its_folder_emptied(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("mine")
    with pytest.raises(UsageError, match="no demo made it"):
        clear(Home(tmp_path))
    assert (tmp_path / own).read_text() == "mine"


def test_a_demos_own_folder_is_emptied_again(tmp_path):
    clear(Home(tmp_path))
    (tmp_path / "reports").mkdir()
    clear(Home(tmp_path))
    assert [each.name for each in tmp_path.iterdir()] == ["DEMO"]
