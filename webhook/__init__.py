"""An admission webhook for Gardener Shoots."""

__version__ = "0.1.0"
