schema_version: 1
baseline_starts_at:
- nightly-2027-01-01-3.jsonl
