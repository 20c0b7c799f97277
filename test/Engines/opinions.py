"""The three opinions on a case. Each is a list of outputs, or the reason why there is none."""

import json
import math
import multiprocessing
import subprocess
import warnings

import numpy as np
import onnxruntime
from case import make_model
from onnx import helper
from onnx.reference import ReferenceEvaluator
from text import FORMULAS


class Importer:
    """Our opinion, from a running `import-and-evaluate`."""

    def __init__(self, program, folder):
        self.path = folder / "model.onnx"
        self.process = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def close(self):
        self.process.communicate()

    def __call__(self, case):
        return self.ask(case, "values")[0]

    def deployed(self, case):
        """The real outputs, and how far an engine's may be from them."""
        return self.ask(case, "values", "errors", deployed=True)

    def ask(self, case, *fields, **options):
        self.path.write_bytes(case.model().SerializeToString())
        point = [float(x) for array in case.variables.values() for x in array.flat]
        request = json.dumps({"model": str(self.path), "input": point, **options})
        print(request, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"the importer crashed at opset {case.opset} on\n{case}")
        answer = json.loads(line)
        if "refusal" in answer:
            return [answer["refusal"]] * len(fields)
        shapes = answer["shapes"][:-1]
        ends = np.cumsum([math.prod(shape) for shape in shapes])

        def outputs(field):
            parts = np.split(np.array(answer[field], float), ends)[:-1]
            return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

        return list(map(outputs, fields))


def as_array(output):
    """ZipMap gives a dictionary for each row."""
    if isinstance(output, list):
        return np.array([list(row.values()) for row in output], np.float32)
    return np.asarray(output)


def run_session(model, outputs, inputs, optimizes):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], enable_fallback=False
        )
        return [as_array(output) for output in session.run(outputs, inputs)]
    except Exception as error:  # Its errors have no other base class.
        return str(error)


def serve_sessions(connection, optimizes):
    onnxruntime.set_default_logger_severity(4)  # Only fatal errors
    while True:
        connection.send(run_session(*connection.recv(), optimizes))


class Engine:
    """onnxruntime's opinion, from a process of its own, since some valid models crash it."""

    def __init__(self, optimizes):
        self.optimizes = optimizes
        self.start()

    def start(self):
        self.connection, theirs = multiprocessing.Pipe()
        self.worker = multiprocessing.Process(target=serve_sessions, args=(theirs, self.optimizes))
        self.worker.start()
        theirs.close()

    def close(self):
        self.worker.kill()
        self.worker.join()

    def __call__(self, case):
        self.connection.send((case.model().SerializeToString(), case.outputs, case.variables))
        try:
            opinion = self.connection.recv()
        except EOFError:
            opinion = None
        if opinion is None or case.corrupts_onnxruntime:
            self.close()
            self.start()
        return opinion or "it crashed"


def node_by_text(node, values, opset):
    if node.op_type not in FORMULAS:
        return ReferenceEvaluator(make_model([node], values, {}, node.output, opset)).run(
            None, values
        )
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    attributes = {k: v.decode() if isinstance(v, bytes) else v for k, v in attributes.items()}
    if node.op_type == "Split":
        attributes["num_outputs"] = len(node.output)
    result = FORMULAS[node.op_type](opset, *map(values.get, node.input), **attributes)
    return result if isinstance(result, list) else [result]


def text_opinion(case):
    """What ONNX defines: `onnx.reference`, or a formula of `text/` where that has one."""
    values = case.variables | case.constants
    try:
        with warnings.catch_warnings(action="ignore"):
            for node in case.nodes:
                outputs = node_by_text(node, values, case.opset)
                values.update(zip(node.output, map(as_array, outputs), strict=False))
    except Exception as error:  # The reference lets NumPy's errors through.
        return error
    return [values[name] for name in case.outputs]
