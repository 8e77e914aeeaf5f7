ARG BASE=busybox:1.37
FROM ${BASE}
COPY build.sh /build.sh
RUN chmod a+r /build.sh
CMD ["sh", "/build.sh"]
