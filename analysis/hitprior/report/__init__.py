"""Self-contained pages that tell a screen's story, with their tables and figures beside them."""

from hitprior.report.diversity import DiversityOptions, diversity_report
from hitprior.report.options import ReportOptions
from hitprior.report.screen import screen_report

__all__ = ["DiversityOptions", "ReportOptions", "diversity_report", "screen_report"]
