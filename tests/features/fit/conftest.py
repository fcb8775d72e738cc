import pytest
import yaml


@pytest.fixture
def fit(run, write):
    def fit(*documents, flags=("--region=eu-west-1",), status=0, **more):
        file = write("workloads.yaml", yaml.safe_dump_all(documents))
        return run("fit -o json --workload", file, *flags, status=status, **more).data

    return fit


def shapes(data):
    return [(each["machine"]["type"], each["minimum"], each["maximum"], len(each["zones"])) for each in data["workers"]]
