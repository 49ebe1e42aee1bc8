"""Options that many functions share mean the same in all."""

import inspect
import pkgutil
from importlib import import_module
from typing import Any

import numpy as np
import pytest

import statmine
from statmine import InputError
from statmine.compositions import aitchison_tree
from statmine.descriptive import mean
from statmine.tree import RPartClassifier, RPartRegressor, rpart


def public_functions():
    for package in pkgutil.iter_modules(statmine.__path__):
        module = import_module(f"statmine.{package.name}")
        for name in getattr(module, "__all__", ()):
            item = getattr(module, name)
            members = inspect.getmembers(item) if inspect.isclass(item) else [(name, item)]
            for label, function in members:
                ours = inspect.isfunction(function) and function.__module__.startswith("statmine")
                if ours and not label.startswith("_"):
                    yield function


FLAGS = {
    f"{function.__qualname__}-{name}": (function, name)
    for function in public_functions()
    for name, parameter in inspect.signature(function).parameters.items()
    if parameter.annotation in (bool, bool | None)
}


@pytest.mark.parametrize("case", FLAGS)
def test_text_is_not_taken_for_a_flag(case):
    function, flag = FLAGS[case]
    parameters = inspect.signature(function).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    with pytest.raises(InputError, match=f"`{flag}` is 'FALSE'; it must be True or False"):
        function(*[None] * len(required), **{flag: "FALSE"})


def test_an_estimator_checks_its_flag_when_it_is_fitted():
    with pytest.raises(InputError, match="`one_se` is 'no'"):
        RPartRegressor(one_se="no").fit([[1], [2]], [1, 2])


@pytest.mark.parametrize("true", [True, np.True_, 1])
def test_every_usual_spelling_of_true_works(true):
    assert mean([1, 3, None], na_rm=true) == 2


@pytest.mark.parametrize("other", [aitchison_tree, RPartClassifier, RPartRegressor])
def test_trees_have_the_defaults_of_rpart(other):
    ours, theirs = (inspect.signature(function).parameters for function in (rpart, other))
    shared = (ours.keys() & theirs.keys()) - {"xval"}
    assert {"cp", "minsplit", "maxsurrogate"} <= shared
    assert {name: theirs[name].default for name in shared} == {
        name: ours[name].default for name in shared
    }


def test_public_functions_name_their_return_types():
    vague = [f for f in public_functions() if f.__annotations__.get("return", Any) is Any]
    assert [function.__qualname__ for function in vague] == []


def test_public_functions_list_their_parameters():
    undocumented = [
        function.__name__
        for function in public_functions()
        if function.__name__ == function.__qualname__
        and inspect.signature(function).parameters
        and "Parameters\n" not in function.__doc__
    ]
    assert undocumented == []
