"""An independent validator takes an exported schema for JSON Schema, and judges payloads by it as throng does."""

import json
import unittest
from pathlib import Path

from jsonschema import Draft202012Validator

SCHEMA = json.loads(Path(__file__).with_name("game.schema.json").read_text())
EFFECT = {"type": "Effect", "socket": "hand", "offset": [0, 1, 2], "form": "Point"}


class Schema(unittest.TestCase):
    def test_it_is_a_schema(self) -> None:
        Draft202012Validator.check_schema(SCHEMA)

    def test_it_tells_good_payloads_from_bad(self) -> None:
        for payload, fits in (
            ({"type": "Hoof", "foot": 3}, True),
            ({"type": "Hoof", "foot": 256}, False),
            ({"type": "Hoof"}, False),
            ({"type": "Hoof", "foot": 3, "toe": 1}, False),
            ({"type": "LeftFoot"}, True),
            ({"type": "Damage", "version": 3, "amount": 1}, True),
            ({"type": "Damage", "amount": 1}, False),
            ({**EFFECT, "form": {"Cone": {"angle": 1, "length": 2}}, "tints": [{"name": "red"}]}, True),
            ({**EFFECT, "form": "Sphere"}, False),
            ({**EFFECT, "offset": [0, 1]}, False),
        ):
            self.assertEqual(Draft202012Validator(SCHEMA).is_valid(payload), fits, payload)


if __name__ == "__main__":
    unittest.main()
