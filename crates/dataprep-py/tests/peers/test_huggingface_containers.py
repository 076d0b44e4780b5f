"""Hugging Face's containers keep their type, their methods and their values in a batch."""

import pickle

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BatchEncoding, BatchFeature, PreTrainedTokenizerFast
from transformers.modeling_outputs import SequenceClassifierOutput

import dataprep_rs as dp


@pytest.fixture
def tokenize():
    words = Tokenizer(models.WordLevel({"?": 0, "a": 1, "b": 2}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=words)


def test_a_batch_encoding_keeps_its_alignment_with_the_text(tokenize):
    encoding = tokenize(["a b"], return_tensors="np")
    result = dp.map_arrays(np.negative, encoding)
    assert (type(result), result.input_ids.tolist()) == (BatchEncoding, [[-1, -2]])
    assert (result.word_ids(0), encoding.input_ids.tolist()) == ([0, 1], [[1, 2]])
    assert result.encodings is not encoding.encodings


def test_collated_encodings_do_not_get_one_samples_alignment(tokenize):
    batch = dp.collate([tokenize("a b"), tokenize("b")], pad=0)
    assert (type(batch), batch["input_ids"].data.tolist()) == (dict, [[1, 2], [2, 0]])


def test_batch_features_are_collated_and_split():
    batch = dp.torch.collate([BatchFeature({"pixels": np.full(2, it)}) for it in (1, 2)])
    assert (type(batch), batch.to("cpu").pixels.tolist()) == (BatchFeature, [[1, 1], [2, 2]])
    assert [it.pixels.tolist() for it in dp.uncollate(batch)] == [[1, 1], [2, 2]]


def test_a_model_output_has_the_new_arrays_as_items_and_as_attributes():
    output = SequenceClassifierOutput(logits=torch.ones(2, 3), attentions=(torch.ones(2),))
    arrays, structure = dp.flatten(output)
    for it in structure, pickle.loads(pickle.dumps(structure)):
        result = dp.restore([-array for array in arrays], it)
        assert (type(result), result.loss) == (SequenceClassifierOutput, None)
        assert result.logits is result["logits"] is result[0]
        assert (result.logits.sum(), result.attentions[0].sum()) == (-6, -2)
    assert output.logits.sum() == 6
    assert dp.torch.collate(dp.uncollate(output)).logits.shape == (2, 3)
