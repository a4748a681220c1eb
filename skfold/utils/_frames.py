"""Keeping the index of pandas input."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from sklearn.base import TransformerMixin


class IndexedTransformerMixin(TransformerMixin):
    """A transformer that keeps a Series' index too, which scikit-learn 1.6 would drop."""

    def __init_subclass__(cls, **options: Any) -> None:
        def on_frames(method: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(method)
            def wrapper(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
                return method(self, X.to_frame() if hasattr(X, "to_frame") else X, *args, **kwargs)

            return wrapper

        super().__init_subclass__(**options)
        for name in {"transform", "fit_transform"} & set(vars(cls)):
            setattr(cls, name, on_frames(getattr(cls, name)))
