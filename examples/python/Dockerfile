ARG BASE=python:3.12-slim
FROM ${BASE}
COPY tables.py /tables.py
RUN chmod a+r /tables.py
CMD ["python", "/tables.py"]
