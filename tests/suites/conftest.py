from tests.suites.question_files import folder

__all__ = ["folder"]
