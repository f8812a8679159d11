"""The model, for reading."""

from tercet.explain.language import LANGUAGES, Phrases
from tercet.explain.views import to_dict, to_text

__all__ = ["LANGUAGES", "Phrases", "to_dict", "to_text"]
