"""Small verified integer code for an error budget, and tiny neural nets trained by the thousand."""

from ._native import VERSION as __version__

# As `typing.TYPE_CHECKING`, without the import. Names load on first use, so that the command starts
# without numpy, and `fit` without scikit-learn.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._estimators import MLPClassifier as MLPClassifier
    from ._estimators import MLPRegressor as MLPRegressor
    from ._estimators import from_sklearn as from_sklearn
    from ._fit import BudgetError as BudgetError
    from ._fit import Fit as Fit
    from ._fit import fit as fit
    from ._model import Model as Model
    from ._model import load as load
    from ._report import Report as Report
    from ._sweep import Sweep as Sweep
    from ._sweep import sweep as sweep
    from ._train import Trained as Trained
    from ._train import train as train
else:
    _HOMES = {
        "_estimators": ["MLPClassifier", "MLPRegressor", "from_sklearn"],
        "_fit": ["BudgetError", "Fit", "fit"],
        "_model": ["Model", "load"],
        "_report": ["Report"],
        "_sweep": ["Sweep", "sweep"],
        "_train": ["Trained", "train"],
    }
    __all__ = ["__version__"]
    __all__ += [name for names in _HOMES.values() for name in names]

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
        raise AttributeError(f"module 'leastnet' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
