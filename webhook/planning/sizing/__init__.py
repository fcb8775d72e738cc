"""Pools for workloads: `demand` is what they need, `site` what a region offers, and `proposal` joins the two."""
