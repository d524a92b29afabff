"""Where a data set comes from, and the keys that settle how it is read."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt

from dce_bench.data.formats import Format


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


Column = StrictInt | str  # a name, or a position counted from 1
Columns = Annotated[list[Column], BeforeValidator(_as_list)]
Texts = Annotated[list[str], BeforeValidator(_as_list)]


class Settings(BaseModel):
    """A section of a config: unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Source(Settings):
    path: Texts = []
    openml: Annotated[int, Field(ge=1)] | None = None
    target: Column | None = None
    drop: Columns = []
    nominal: Columns = []
    numeric: Columns = []
    missing: Texts = []
    not_missing: Texts = []
    format: Format | None = None
    header: bool | None = None
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    delimiter: Annotated[str, Field(pattern=r"^(.|tab|space)$")] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def default_name(self) -> str:
        if not self.path:
            return f"openml-{self.openml}"
        return Path(self.files(Path())[0].name.removesuffix(".gz")).stem[:200]

    def files(self, folder: Path) -> list[Path]:
        # A config saved on Windows may spell its paths with backslashes.
        return [folder / Path(path.replace("\\", "/")).expanduser() for path in self.path]
