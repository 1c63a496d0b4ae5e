"""Changes that come with a file, made before it is checked, so that they can mend it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from forgetlab_engine.settings import flatten, plain_key


class Repairs(NamedTuple):
    """`changes` has dotted keys, and `only` names the conditions to keep."""

    changes: Mapping[str, Any]
    only: Sequence[str] = ()

    def made_in(self, typed: Mapping[str, Any]) -> dict[str, Any]:
        table = {plain_key(key): value for key, value in typed.items()}
        conditions = table.get("conditions")
        if isinstance(conditions, Mapping) and conditions.keys() & set(self.only):
            table["conditions"] = {key: conditions[key] for key in conditions if key in self.only}
            if isinstance(watch := table.get("watch"), Mapping):
                table["watch"] = flatten(watch) | {"conditions": []}
        for key, value in self.changes.items():
            section, _, rest = key.strip().partition(".")
            owner, name = table, plain_key(section)
            if name == "conditions" and "." in rest:
                owner, (name, _, rest) = dict(table.get(name, {})), rest.partition(".")
                table["conditions"] = owner
            if not rest:
                owner[name] = value
            elif isinstance(inside := owner.get(name, {}), Mapping):
                owner[name] = flatten(inside) | {plain_key(rest): value}
        return table


NO_REPAIRS = Repairs({})
