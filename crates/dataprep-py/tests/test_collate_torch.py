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


@pytest.mark.parametrize("collate", [dp.collate, dp.torch.collate])
@pytest.mark.parametrize("size", [2, 2**15])
def test_small_and_large_tensors_follow_the_same_rules(collate, size):
    plain = torch.ones(size, 2, 2)
    last = plain[None].contiguous(memory_format=torch.channels_last)[0]
    assert np.asarray(collate([last, last])).flags.c_contiguous
    assert_array_equal(
        collate([(plain * 1j).conj().imag, plain.requires_grad_()])[:, 0, 0, 0].tolist(), [-1, 1]
    )
    for odd, message in [(plain.double(), "1 holds an array of float64"), (plain[1:], "set pad")]:
        with pytest.raises((TypeError, ValueError), match=message):
            collate([plain, odd])
    for odd in (plain.to("meta"), plain.to_sparse(), plain.to(torch.float8_e5m2)):
        with pytest.raises(TypeError, match="cannot collate sample 0"):
            collate([odd, odd])


def test_lazy_negation_and_conjugation_are_applied(tmp_path):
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
def test_a_tensor_that_numpy_cannot_read_is_reported(odd, cause):
    with pytest.raises(TypeError, match=f'sample 1 at "x": .*{cause}'):
        dp.collate([{"x": np.ones(1, np.float32)}, {"x": odd}])


@pytest.mark.parametrize("dtype", ["bool", "int32", "bfloat16", "float32"])
def test_tensors_come_out_of_a_data_loader_as_from_pytorch(dtype):
    plain = torch.arange(12).reshape(3, 4).to(getattr(torch, dtype))
    samples = [{"x": it, "t": it.T, "one": it[1, 2], "y": 7} for it in (plain, plain.flip(0))]
    [batch] = torch.utils.data.DataLoader(samples, 2, collate_fn=dp.torch.collate, num_workers=1)
    torch.testing.assert_close(batch, torch.utils.data.default_collate(samples), rtol=0, atol=0)


def test_bfloat16_is_padded_with_its_own_numbers():
    row = torch.tensor([1.5, 2], dtype=torch.bfloat16, requires_grad=True)
    batch = dp.torch.collate([row, row[:1], []], pad=-100, pad_to_multiple=3)
    assert batch.data.dtype == torch.bfloat16
    assert batch.data.tolist() == [[1.5, 2, -100], [1.5, -100, -100], [-100] * 3]
    assert torch.equal(batch.lengths, torch.tensor([2, 1, 0]))


def test_what_no_tensor_can_hold_is_reported():
    with pytest.raises(TypeError, match=r"bfloat16.*uint16"):
        dp.torch.collate([torch.ones(1, dtype=torch.bfloat16), np.ones(1, np.uint16)])
    with pytest.raises(TypeError, match='at "x"'):
        dp.torch.collate([{"x": np.array(["text"])}])
