"""One offline HTML page about a comparison, a training or an evaluation.

subject     what the three results have in common, and which models the figures come from
importance  which columns the model leans on, which several sections ask
tasks       for classes and for amounts: the sections, and the figures that lead
verdict     the finding, in sentences
sections/   a function a section; `templates/sections/` has their bodies
plots       Matplotlib, for the sections that need it
words       phrases and templates, and the ways of writing names and figures
page        all of it, put together
"""

from tercet.report.page import notebook_html, write_report

__all__ = ["notebook_html", "write_report"]
