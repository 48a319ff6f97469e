"""The exact plan: a raster that answers at once where it can, and lists local tests elsewhere."""

from foreshock_codegen.zones.exact.layout import ExactPlan
from foreshock_codegen.zones.exact.planner import HOST_ALLOWANCE, SMALL_ALLOWANCE, plan_exact

__all__ = ["HOST_ALLOWANCE", "SMALL_ALLOWANCE", "ExactPlan", "plan_exact"]
