"""A local control plane and the scripts around it, shared by the demo, the tests and the benchmarks."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
