import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dataprep_rs as dp

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float64", "complex64"])
def test_tensors_of_any_layout_collate_as_in_pytorch(dtype):
    plain = torch.arange(12).reshape(3, 4).to(getattr(torch, dtype))
    for tensor in (plain, plain.T[::2], plain[1, 2], plain[:0], plain[1].expand(2, 4)):
        samples = [tensor, torch.ones_like(tensor)]
        expected = torch.utils.data.default_collate(samples).numpy()
        assert_array_equal(dp.collate(samples), expected, strict=True)
        assert_array_equal(dp.collate([tensor, samples[1].numpy()]), expected, strict=True)


def test_what_pytorch_holds_back_is_applied(tmp_path):
    conjugate = torch.tensor([1 + 2j]).conj()
    sample = (conjugate, conjugate.imag, torch.nn.Parameter(torch.ones(1)), conjugate.shape)
    *arrays, (size,) = dp.collate([sample])
    assert [it.tolist() for it in (*arrays, size)] == [[[1 - 2j]], [[-2]], [[1]], [1]]
    dp.save(tmp_path / "batch", sample[:3])
    assert [it.tolist() for it in dp.load(tmp_path / "batch")] == [[1 - 2j], [-2], [1]]


def test_a_padded_batch_of_tensors_has_a_mask_and_gives_tensors_back():
    samples = [torch.tensor([1, 2, 3]), torch.tensor([4])]
    batch = dp.map_arrays(torch.from_numpy, dp.collate(samples, pad=0))
    assert torch.equal(batch.data, torch.nn.utils.rnn.pad_sequence(samples, batch_first=True))
    assert torch.equal(batch.mask, batch.data > 0)
    assert all(torch.equal(*pair) for pair in zip(dp.uncollate(batch), samples, strict=True))


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (torch.ones(1, dtype=torch.bfloat16), "NumPy has no bfloat16"),
        (torch.ones(1, device="meta"), "meta"),
        (torch.ones(1).to_sparse(), "Sparse"),
    ],
)
def test_a_tensor_that_numpy_cannot_read_is_named(odd, cause):
    with pytest.raises(TypeError, match=f'sample 1 at "x": .*{cause}'):
        dp.collate([{"x": np.ones(1, np.float32)}, {"x": odd}])
