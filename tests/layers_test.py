"""The check of the layers finds each kind of fault."""

import pytest
from layers import find_faults


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"core/job/a.c": '"core/engine/b.h"'}, "not in or below its layer"),
        ({"core/operators/fft/job.c": '"core/engine/b.h"'}, "not in or below its layer"),
        ({"core/base/a.h": '"b.h"', "core/base/b.h": '"core/base/a.h"'}, "core/base/ has a circle"),
        ({"server/a/x.c": '"server/b/y.h"', "server/b/z.c": '"server/a/w.h"'}, "server/ has a"),
        ({"core/stray.c": "<stdio.h>"}, "in no layer"),
        ({"server/a.c": "<cuda_runtime.h>"}, "a CUDA header"),
    ],
)
def test_a_fault_is_found(tmp_path, files, words):
    for name, included in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#include {included}\n")
    (fault,) = find_faults(tmp_path)
    assert words in fault
