"""What scikit-learn asks of every estimator. It is imported only when it is the one asking."""

import sys
from dataclasses import fields
from typing import Any, ClassVar, Self


class Estimator:
    """A subclass is a dataclass, whose fields are its settings."""

    _estimator_type: ClassVar[str | None] = None
    _accepts: ClassVar[tuple[str, ...]] = ()  # which of scikit-learn's input tags hold
    _is_binary: ClassVar[bool] = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}: it has {list(self.get_params())}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        is_classifier, transforms = self._estimator_type == "classifier", hasattr(self, "transform")
        classes = ClassifierTags(multi_class=not self._is_binary, poor_score="positive_only" in self._accepts)
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=is_classifier or transforms),
            transformer_tags=TransformerTags() if transforms else None,
            classifier_tags=classes if is_classifier or transforms else None,
            input_tags=InputTags(**dict.fromkeys(self._accepts, True)),
        )


def not_fitted(estimator: object) -> ValueError:
    """scikit-learn's own error is a ValueError too."""
    kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
    error: ValueError = kind(f"this {type(estimator).__name__} is not fitted yet: call fit first")
    return error
