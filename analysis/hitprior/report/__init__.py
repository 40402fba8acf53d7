"""Self-contained pages that tell a screen's story, with their tables and figures beside them."""

from hitprior.report.screen.screen_page import screen_report
from hitprior.report.sets.sets_page import diversity_report
from hitprior.workflows.screen_options import ReportOptions
from hitprior.workflows.set_study import DiversityOptions

__all__ = ["DiversityOptions", "ReportOptions", "diversity_report", "screen_report"]
