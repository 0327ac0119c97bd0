"""The base of every record of settings that users give."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from onepix_core.errors import OnepixError


class CheckedSettings(BaseModel):
    """Settings whose first mistake is reported in one sentence."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), OnepixError):
                raise cause from None
            rule = problem["msg"].removeprefix("Input ")
            raise OnepixError(f"{problem['loc'][0]} {rule}, not {problem['input']!r}.") from None
