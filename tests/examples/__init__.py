"""An example of every exported op, for the tests that all ops must pass.

Each module here gives a `KIND` of sample, and `EXAMPLES` by name. An op without one is built with its defaults.
"""

import pkgutil
from importlib import import_module
from typing import NamedTuple

import vicinal as vc
from examples.kinds import Kind


class Example(NamedTuple):
    op_type: type
    kind: Kind
    given: vc.Op | None

    @property
    def op(self):
        """Without an example, an op that needs arguments fails here."""
        return self.given or self.op_type()


def _find():
    modules = [import_module(f"examples.{found.name}") for found in pkgutil.iter_modules(__path__)]
    modules = [module for module in modules if hasattr(module, "EXAMPLES")]
    kinds, found = {module.KIND.package: module.KIND for module in modules}, {}
    for package in (vc, vc.image, vc.audio, vc.text, vc.search):
        prefix = package.__name__.partition(".")[2]
        for name in package.__all__:
            op_type = getattr(package, name)
            if not (isinstance(op_type, type) and issubclass(op_type, vc.Op)) or op_type is vc.Op:
                continue
            if prefix and getattr(vc, name, None) is op_type:
                continue
            given = [
                Example(op_type, module.KIND, module.EXAMPLES[name])
                for module in modules
                if name in module.EXAMPLES and any(type(op) is op_type for op in module.EXAMPLES[name].walk())
            ]
            found[f"{prefix or 'vc'}.{name}"] = given[0] if given else Example(op_type, kinds[prefix or "image"], None)
    return found


ALL = _find()
# Those that take each picture alone, and give one picture.
FOR_PICTURES = {
    name.partition(".")[2]: example.op
    for name, example in ALL.items()
    if example.kind.package == "image" and not example.op.mixes and example.op_type is not vc.Views
}
