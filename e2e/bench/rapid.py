"""Reads the picture in argv[3] with RapidOCR, the tiny detector in the folder argv[1] and the recogniser argv[2].

Prints the median CPU seconds of a reading once the models are loaded, and then the text.
"""
import statistics, sys, tempfile, time
import yaml
from rapidocr import RapidOCR

models, size, picture = sys.argv[1:]
recogniser = f"{models}/PP-OCRv6_{size}_rec_onnx"
with tempfile.NamedTemporaryFile("w", encoding="utf-8") as keys, open(f"{recogniser}/inference.yml", encoding="utf-8") as settings:
    keys.write("\n".join(yaml.safe_load(settings)["PostProcess"]["character_dict"]))
    keys.flush()
    engine = RapidOCR(params={
        "Det.model_path": f"{models}/PP-OCRv6_tiny_det_onnx/inference.onnx",
        "Rec.model_path": f"{recogniser}/inference.onnx",
        "Rec.rec_keys_path": keys.name,
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # its cheapest setting: more threads spin
        "Global.log_level": "error",
    })
    times = []
    for _ in range(4):
        began, result = time.process_time(), engine(picture)
        times.append(time.process_time() - began)
print(statistics.median(times[1:]))
print("\n".join(result.txts or ()))
