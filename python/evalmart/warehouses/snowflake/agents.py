"""Applications as EXTERNAL AGENT objects, on which Snowflake grants USAGE and OWNERSHIP."""

import shlex
from collections.abc import Mapping

from evalmart.warehouses.macros import Macros
from evalmart.warehouses.snowflake.session import PrivilegeError, Session


class Agents:
    """Creates and drops agents and their versions."""

    def __init__(self, session: Session, macros: Macros, layout: Mapping[str, str]) -> None:
        self._session = session
        self._macros = macros
        self._layout = layout

    def register(self, app_name: str, app_version: str) -> None:
        agent, version = self._macros.agent_name(self._layout, app_name), self._quoted(app_version)
        if not self._is_visible(app_name):
            self._session.execute(
                f"create external agent if not exists {agent} with version {version}",
                needs=f"CREATE EXTERNAL AGENT on schema {self._layout['schema']}, or USAGE on "
                f"{agent} if it exists; {self._ask_for(app_name)}",
            )
            if not self._is_visible(app_name):
                raise PrivilegeError(
                    f"Another role has registered {app_name!r}. This role needs USAGE on external "
                    f"agent {agent}; {self._ask_for(app_name)}."
                )
        if app_version not in self._versions(agent):
            try:
                self._change(app_name, f"alter external agent {agent} add version {version}")
            except Exception:
                # ADD VERSION has no IF NOT EXISTS, and workers of one app start together.
                if app_version not in self._versions(agent):
                    raise

    def drop(self, app_name: str, app_version: str | None) -> None:
        """Drop one version, or the agent. The application's events stay."""
        agent = self._macros.agent_name(self._layout, app_name)
        if not self._is_visible(app_name):
            return
        versions = self._versions(agent)
        # An agent's default version cannot be dropped, and its only version is the default.
        if app_version is None or versions == {app_version}:
            self._change(app_name, f"drop external agent if exists {agent}")
        elif app_version in versions:
            version = self._quoted(app_version)
            self._change(app_name, f"alter external agent {agent} drop version {version}")

    def _change(self, app_name: str, statement: str) -> None:
        agent = self._macros.agent_name(self._layout, app_name)
        needs = f"OWNERSHIP of external agent {agent}; {self._ask_for(app_name, ' --owner')}"
        self._session.execute(statement, needs=needs)

    def _is_visible(self, app_name: str) -> bool:
        schema = self._layout["schema"]
        rows = self._session.rows(
            f"show external agents in schema {schema}",
            needs=f"USAGE on schema {schema}, which `evalmart snowflake setup` creates; "
            f"{self._session.ask_for()}",
        )
        return any(row["name"] == app_name.upper() for row in rows)

    def _versions(self, agent: str) -> set[str]:
        rows = self._session.rows(f"show versions in external agent {agent}")
        return {row["name"] for row in rows}

    def _quoted(self, app_version: str) -> str:
        label = self._macros.checked_label(app_version, "application version")
        return str(self._macros.quoted_name(label))

    def _ask_for(self, app_name: str, options: str = "") -> str:
        return self._session.ask_for(f" --app {shlex.quote(app_name)}{options}")
