"""What Gardener does with a Shoot. Each fact names the function of gardener/gardener that it mirrors."""

VERSION_READ = "v1.150 (b312835d17)"
