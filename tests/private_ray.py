"""Settings under which a Ray head talks to nothing but this machine."""

# Loopback only, with nothing that would call home, and with workers that other tests cannot starve.
RAY_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_worker_niceness": "0"}


def keep_ray_private(home, patch):
    """Without this file in its home, Ray queries the clouds' metadata addresses, even with usage statistics off."""
    for name, value in RAY_SETTINGS.items():
        patch.setenv(name, value)
    patch.setenv("HOME", str(home))
    config = home / "ray_bootstrap_config.yaml"
    config.write_text("{}")

    from ray._common.usage import usage_lib
    from ray._private import ray_constants

    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before these settings, and would leave loopback"
    asked = []
    patch.setattr(usage_lib, "get_cloud_from_metadata_requests", lambda: asked.append(True))
    usage_lib.get_cluster_config_to_report(str(config))
    assert not asked
