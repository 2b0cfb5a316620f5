"""A detector that was trained on photographs, as the judge of our pictures."""

import re
from typing import Any

from awsim_py.benchmarks.perception.scoring import Detection
from awsim_py.core.arrays import Ints
from awsim_py.core.errors import SetupError

MODEL = "facebook/detr-resnet-50"
LEAST_SCORE = 0.5

_BLOCK = r"layer(\d)\.(\d+)\."
# The checkpoint names its ResNet's layers as timm does. Under transformers' own names they load
# without timm, whose torchvision would bring several gigabytes of CUDA with it.
_RENAMED: dict[str, Any] = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    _BLOCK + r"(conv|bn)(\d)\.": lambda found: _in_block(
        found, f"layer.{int(found[4]) - 1}", found[3] == "conv"
    ),
    _BLOCK + r"downsample\.(\d)\.": lambda found: _in_block(found, "shortcut", found[3] == "0"),
}


class Detector:
    def __init__(self) -> None:
        import torch  # noqa: PLC0415 - an optional extra, and slow to import
        import transformers  # noqa: PLC0415

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._model = _load(transformers).eval().to(memory_format=torch.channels_last)
            self._processor = transformers.AutoImageProcessor.from_pretrained(MODEL)
        except OSError as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(f"{MODEL} could not be had from Hugging Face: {cause}") from None

    def detect(self, rgb: Ints) -> list[Detection]:
        """`rgb` is (height, width, 3) uint8."""
        import torch  # noqa: PLC0415

        with torch.inference_mode():
            outputs = self._model(**self._processor(images=rgb, return_tensors="pt"))
        (found,) = self._processor.post_process_object_detection(
            outputs, threshold=LEAST_SCORE, target_sizes=[rgb.shape[:2]]
        )
        rows = zip(*(found[key].tolist() for key in ("labels", "boxes", "scores")), strict=True)
        names = self._model.config.id2label
        return [Detection(names[label], tuple(box), score) for label, box, score in rows]


def _load(transformers: Any) -> Any:
    from huggingface_hub import hf_hub_download  # noqa: PLC0415
    from safetensors.torch import load_file  # noqa: PLC0415

    config = transformers.AutoConfig.from_pretrained(MODEL)
    config.backbone_config = transformers.ResNetConfig(out_indices=[1, 2, 3, 4])
    weights = {}
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        renamed = name
        for pattern, replacement in _RENAMED.items() if "backbone" in name else ():
            renamed = re.sub(pattern, replacement, renamed)
        weights[renamed] = tensor
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    if report["missing_keys"]:
        raise SetupError(f"This version of transformers does not load all of {MODEL}. Update it.")
    return model


def _in_block(found: re.Match[str], part: str, is_convolution: bool) -> str:
    layer = "convolution" if is_convolution else "normalization"
    return f"encoder.stages.{int(found[1]) - 1}.layers.{found[2]}.{part}.{layer}."
