from review.models.accuracy import Audit, AuditItem, CutoffChange, TruthFile
from review.models.cases import Assignment, Lease, SecondReview
from review.models.decisions import Action, Decision, DecisionEvent
from review.models.jobs import Job, Step, Worker
from review.models.projects import Event, Identity, Invitation, Member, Project
from review.models.records import DataFile, Mode, Record, Side, Upload
from review.models.releases import Release
from review.models.runs import Pair, Run
from review.models.tokens import Token
