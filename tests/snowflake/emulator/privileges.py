"""Snowflake's access control, as far as evalmart uses it and as its documentation describes it."""

import re
from collections import defaultdict

from snowflake.connector.errors import ProgrammingError
from sqlglot import exp

PART = r'(?:"(?:[^"]|"")+"|[\w$]+)'
NAME = rf"{PART}(?:\.{PART})*"
KIND = "account|database|warehouse|schema|table|view|stage|external agent|\\w+ views in schema"
PRIVILEGES = {
    "ACCOUNT": {"USE AI FUNCTION AI_COMPLETE"},
    "DATABASE": {"USAGE", "CREATE SCHEMA"},
    "WAREHOUSE": {"USAGE"},
    "SCHEMA": {"USAGE"}
    | {f"CREATE {kind}" for kind in ("EXTERNAL AGENT", "TABLE", "VIEW", "STAGE", "FUNCTION")},
    "TABLE": {"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE"},
    "VIEW": {"SELECT"},
    "ALL VIEWS IN SCHEMA": {"SELECT"},
    "FUTURE VIEWS IN SCHEMA": {"SELECT"},
    "STAGE": {"READ", "WRITE"},
    "EXTERNAL AGENT": {"USAGE", "OWNERSHIP"},
}
ACTIONS = {exp.Insert: "INSERT", exp.Copy: "INSERT", exp.Delete: "DELETE", exp.Update: "UPDATE"}


def refusal(message, errno=3001):
    return ProgrammingError(msg=message, errno=errno, sqlstate="42501")


def stored(name):
    """The parts of a name as Snowflake stores them."""
    parts = re.findall(PART, name or "")
    return tuple(p[1:-1].replace('""', '"') if p[0] == '"' else p.upper() for p in parts)


class Role(str):
    """A session's primary role. It also has the roles of `user`, unless that is None."""

    def __new__(cls, name, user=None):
        role = super().__new__(cls, name)
        role.user = user
        return role


class Privileges:
    def __init__(self):
        self.roles = {"ACCOUNTADMIN", "SYSADMIN", "PUBLIC"}
        self.grants = {("USAGE", "ROLE", ("SYSADMIN",), "ACCOUNTADMIN")}
        self.users = defaultdict(set)

    def active(self, role):
        found = {str(role), "PUBLIC"}
        for secondary in list(self.users.get(getattr(role, "user", None), ())):
            found |= self.active(secondary)
        for _, kind, name, grantee in list(self.grants):
            if kind == "ROLE" and grantee == role:
                found |= self.active(name[0])
        return found

    def held(self, role, name):
        roles = self.active(role)
        return {p for p, _, on, grantee in list(self.grants) if on == name and grantee in roles}

    def sees(self, role, name):
        return "ACCOUNTADMIN" in self.active(role) or bool(self.held(role, name))

    def owned(self, kind, schema=None):
        """The names of the objects of one kind."""
        names = [n for p, k, n, _ in list(self.grants) if (p, k) == ("OWNERSHIP", kind)]
        return sorted(name for name in names if schema in (None, name[:2]))

    def require(self, role, privilege, name):
        if "ACCOUNTADMIN" in self.active(role):
            return
        if len(name) > 1 and name[0] != "SNOWFLAKE":
            self.require(role, "USAGE", name[:-1])
        held = self.held(role, name)
        if not held and name:
            raise refusal(f"Object '{'.'.join(name)}' does not exist or not authorized.", 2003)
        if not held & {privilege, "OWNERSHIP"}:
            raise refusal(f"Insufficient privileges to operate on '{'.'.join(name) or 'account'}'")

    def create(self, role, kind, name, *, replace=False, copy_grants=False):
        # Only the primary role authorizes a CREATE.
        role, exists = str(role), name in self.owned(kind)
        self.require(role, f"CREATE {kind}", name[:-1])
        if exists and kind not in ("SCHEMA", "EXTERNAL AGENT"):
            self.require(role, "OWNERSHIP", name)
        if exists and (copy_grants or not replace):
            return
        self.forget(name)
        self.grants.add(("OWNERSHIP", kind, name, role))
        for privilege, on, schema, grantee in list(self.grants):
            if (on, schema) == (f"FUTURE {kind}S IN SCHEMA", name[:2]) and not copy_grants:
                self.grants.add((privilege, kind, name, grantee))

    def forget(self, name):
        # In place, since dbt's other threads are adding theirs.
        self.grants -= {grant for grant in list(self.grants) if grant[2] == name}

    def check(self, role, tree, is_temporary):
        """Refuse a parsed statement that the role may not run, and note what it creates."""
        target = tree.this if isinstance(tree, (*ACTIONS, exp.Create)) else None
        target = target.this if isinstance(target, exp.Schema) else target
        for table in tree.find_all(exp.Table):
            name = stored(".".join(part.sql("snowflake") for part in table.parts))
            if table is target and is_temporary:
                self.require(role, "USAGE", name[:2])
            elif isinstance(tree, exp.Create) and table is target:
                copies = bool(tree.find(exp.CopyGrantsProperty))
                replace = bool(tree.args.get("replace"))
                self.create(role, tree.kind, name, replace=replace, copy_grants=copies)
            elif name not in self.owned("TABLE") + self.owned("VIEW"):
                continue
            elif isinstance(tree, exp.Drop | exp.Alter | exp.TruncateTable):
                self.require(role, "OWNERSHIP", name)
                if isinstance(tree, exp.Drop):
                    self.forget(name)
            else:
                self.require(role, ACTIONS[type(tree)] if table is target else "SELECT", name)

    def change(self, role, sql):
        """Run a GRANT or a REVOKE."""
        match = re.fullmatch(
            rf"(grant|revoke) (?:((?:database |application )?role)|([a-z_, ]+) on ({KIND}))"
            rf"(?: ({NAME}))? (?:to|from) (role|user) ({PART})(?: copy current grants)?",
            sql,
            re.I,
        )
        if not match:
            raise refusal(f"syntax error in {sql}", 1003)
        verb, role_kind, privileges, kind, name, grantee_kind, grantee = match.groups()
        kind, name, (grantee,) = (role_kind or kind).upper(), stored(name), stored(grantee)
        self.require(role, "OWNERSHIP", name)
        is_object = kind in ("SCHEMA", "TABLE", "VIEW", "STAGE", "EXTERNAL AGENT")
        if is_object and name not in self.owned(kind):
            raise refusal(f"{kind} {name} does not exist or not authorized.", 2003)
        change = set.add if verb.upper() == "GRANT" else set.discard
        if grantee_kind.upper() == "USER":
            return change(self.users[grantee], name[0])
        if grantee not in self.roles or (kind == "ROLE" and name[0] not in self.roles):
            raise refusal(f"Role '{grantee}' or {name} does not exist or not authorized.", 2003)
        for privilege in (privileges or "usage").upper().split(", "):
            if not role_kind and privilege not in PRIVILEGES[kind]:
                raise refusal(f"Invalid privilege {privilege} on {kind}", 3008)
            if privilege == "OWNERSHIP":
                self.grants -= {g for g in list(self.grants) if g[:3] == (privilege, kind, name)}
            if kind == "ALL VIEWS IN SCHEMA":
                for view in self.owned("VIEW", name):
                    change(self.grants, (privilege, "VIEW", view, grantee))
            else:
                change(self.grants, (privilege, kind, name, grantee))
