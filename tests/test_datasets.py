import pandas as pd
import pytest

from r_compat import assert_matches
from statmine import InputError
from statmine.datasets import catalogue, load


@pytest.mark.live_r
@pytest.mark.parametrize("name", catalogue().index)
def test_bundled_data_are_rs(r_session, name):
    package, item = catalogue().r_name[name].split("::")
    theirs = r_session(
        """found <- new.env()
        suppressWarnings(data(list = item, package = package, envir = found))
        if (item %in% ls(found)) found[[item]] else getExportedValue(package, item)""",
        package=package,
        item=item,
    )
    ours = load(name)
    if name == "bfi":  # R stores its factors as codes
        ours = ours.assign(gender=ours.gender.cat.codes + 1)
    assert_matches(ours, theirs)
    for column, values in pd.DataFrame(theirs).select_dtypes("category").items():
        assert list(ours[column].cat.categories) == list(values.cat.categories)
        assert ours[column].cat.ordered == values.cat.ordered


def test_every_data_set_has_its_credit():
    assert catalogue().map(len).all(axis=None)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(InputError, match="'bfi'"):
        load("../bfi")
