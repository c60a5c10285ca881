from pydantic import BaseModel
class Ingest(BaseModel):
    images: str = "digits"
    test: str | None = None
    size: int = 224
class Labels(BaseModel):
    sheet: str | None = None
    per_class: int | None = None
class Params(BaseModel):
    seed: int = 0
    ingest: Ingest = Ingest()
    labels: Labels = Labels()
