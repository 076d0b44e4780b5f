"""The input settings of PP-OCRv4's recogniser, for a list of words with digits for labels."""


def configure(words, first_bs=6):
    dictionary = words.with_name("digits.txt")
    dictionary.write_text("\n".join("0123456789"))
    files = {"data_dir": str(words.parent), "label_file_list": [str(words)]}
    decode = {"DecodeImage": {"img_mode": "BGR", "channel_first": False}}
    join = {"RecConAug": {"prob": 0.5, "ext_data_num": 2, "image_shape": [48, 320, 3]}}
    encode = {"MultiLabelEncode": {"gtc_encode": "NRTRLabelEncode"}}
    resize = {"RecResizeImg": {"image_shape": [3, 48, 320]}}
    keep = {"KeepKeys": {"keep_keys": ["image", "label_ctc", "label_gtc", "length", "valid_ratio"]}}
    train = [decode, join, {"RecAug": None}, encode, keep]
    loader = {"batch_size_per_card": first_bs, "num_workers": 0}
    scales = [[320, 32], [320, 48], [320, 64]]
    return {
        "Global": {"character_dict_path": str(dictionary), "max_text_length": 8},
        "Train": {
            "dataset": {"name": "MultiScaleDataSet", "transforms": train, **files},
            "sampler": {"name": "MultiScaleSampler", "scales": scales, "first_bs": first_bs},
            "loader": {"shuffle": True, "drop_last": True, **loader},
        },
        "Eval": {
            "dataset": {"name": "SimpleDataSet", "transforms": [decode, encode, resize, keep]}
            | files,
            "loader": {"shuffle": False, "drop_last": False, **loader},
        },
    }
