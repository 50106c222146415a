"""Add what each cost was for, the results of gates, and the files behind a run."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("costs", sa.Column("repeat", sa.Integer(), nullable=True))
    op.add_column("costs", sa.Column("evaluator_id", sa.BigInteger(), nullable=True))
    op.add_column("costs", sa.Column("flex_saved_nano", sa.BigInteger(), nullable=True))
    op.add_column("costs", sa.Column("cache_saved_nano", sa.BigInteger(), nullable=True))
    op.add_column("runs", sa.Column("notes", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("questions", sa.Column("columns", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("questions", sa.Column("reference_columns", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("student_answers", sa.Column("columns", sa.JSON(none_as_null=True), nullable=True))
    op.create_index("by_version", "run_questions", ["question_version"])
    op.create_table(
        "gate_results",
        sa.Column("run_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("gate", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("terms", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "gate", "terms"),
    )
