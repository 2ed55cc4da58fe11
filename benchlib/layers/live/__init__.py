"""An agent's requests, from conversion to proof against a running app."""

from benchlib.layers.live.client import Limits as Limits
from benchlib.layers.live.client import origin as origin
from benchlib.layers.live.compose import Service as Service
from benchlib.layers.live.compose import Unreachable as Unreachable
from benchlib.layers.live.compose import compose_down as compose_down
from benchlib.layers.live.compose import compose_logs as compose_logs
from benchlib.layers.live.compose import compose_status as compose_status
from benchlib.layers.live.compose import compose_up as compose_up
from benchlib.layers.live.compose import up_command as up_command
from benchlib.layers.live.convert import export_requests as export_requests
from benchlib.layers.live.convert import match_route as match_route
from benchlib.layers.live.convert import route_name as route_name
from benchlib.layers.live.convert import to_har as to_har
from benchlib.layers.live.convert import to_httpx as to_httpx
from benchlib.layers.live.convert import to_raw as to_raw
from benchlib.layers.live.harmless import Point as Point
from benchlib.layers.live.proof import MODULES as MODULES
from benchlib.layers.live.proof import Hit as Hit
from benchlib.layers.live.proof import RecordResult as RecordResult
from benchlib.layers.live.proof import ScanResult as ScanResult
from benchlib.layers.live.proof import confirmed as confirmed
from benchlib.layers.live.proof import select_modules as select_modules
from benchlib.layers.live.scanner import scan as scan
from benchlib.layers.live.targets import attach as attach
from benchlib.layers.live.targets import run_compose as run_compose
from benchlib.layers.live.targets import run_stub as run_stub
