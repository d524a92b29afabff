import shutil
from pathlib import Path

import pytest


@pytest.fixture
def own(project):
    """A project with own_parts.py beside its config."""
    shutil.copy(Path(__file__).with_name("own_parts.py"), project.folder)
    return project
