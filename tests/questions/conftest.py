from tests.questions.question_files import folder

__all__ = ["folder"]
