"""A real Kafka broker and schema registry on loopback, for the tests and the benchmark."""

import json
import subprocess
import tempfile
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from serving import ROOT, eventually, free_port

JARS = ROOT / "build" / "kafka"
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC"]
PASSWORD = "correct-horse-7"


class Broker:
    """It has a plain port, and one with TLS and SASL for the user ann."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.address, self.secure_address, controller = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.certificate = self.folder / "certificate.pem"
        self.client = {"bootstrap.servers": self.address, "log_level": 0, "enable.metrics.push": False}
        subprocess.run(
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
            " -keyout key.pem -out certificate.pem && cat key.pem certificate.pem > keystore.pem",
            shell=True,
            cwd=folder,
            check=True,
            capture_output=True,
        )
        (self.folder / "broker.properties").write_text(f"""
            process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@{controller}
            controller.listener.names=CONTROLLER
            listeners=PLAINTEXT://{self.address},SASL_SSL://{self.secure_address},CONTROLLER://{controller}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
            log.dirs=data
            auto.create.topics.enable=false
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            ssl.keystore.type=PEM
            ssl.keystore.location=keystore.pem
            sasl.enabled.mechanisms=PLAIN
            listener.name.sasl_ssl.plain.sasl.jaas.config=\\
                org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="{PASSWORD}";
        """)
        assert (
            self._java("kafka.tools.StorageTool", "format", "-t", "ingot-tests", "-c", "broker.properties").wait() == 0
        ), (self.folder / "log").read_text()

    def _java(self, *arguments):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen([*JAVA, "-cp", f"{JARS}/*", *arguments], cwd=self.folder, stdout=log, stderr=log)

    def start(self):
        self.process = self._java("kafka.Kafka", "broker.properties")
        self.admin = AdminClient(self.client | {"reconnect.backoff.max.ms": 200})
        self.admin.list_topics(timeout=90)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def new_topic(self, partitions=1):
        name = f"topic-{uuid.uuid4().hex[:8]}"
        self.admin.create_topics([NewTopic(name, partitions, 1)])[name].result()
        self.await_partitions(name, partitions)
        return name

    def await_partitions(self, topic, count):
        eventually(lambda: len(self.admin.list_topics(topic, timeout=10).topics[topic].partitions) == count)

    def send(self, topic, *messages):
        """Each message is a value, or a tuple of a key, a value and perhaps more arguments. Dicts become JSON."""
        producer = Producer(
            self.client | {"enable.idempotence": True, "max.in.flight": 1, "queue.buffering.max.messages": 10_000_000}
        )
        for message in messages:
            key, value, *more = message if isinstance(message, tuple) else (None, message)
            key, value = (json.dumps(part) if isinstance(part, dict) else part for part in (key, value))
            producer.produce(topic, value, key, **(more[0] if more else {}))
        assert producer.flush(60) == 0

    def committed(self, topic):
        """Every committed message, as its partition, its key and its JSON."""
        settings = {"group.id": "tests", "enable.partition.eof": True, "enable.auto.commit": False}
        consumer = Consumer(self.client | settings | {"isolation.level": "read_committed"})
        unread = set(consumer.list_topics(topic, timeout=10).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, partition, 0) for partition in unread])
        messages = []
        while unread:
            message = consumer.poll(30)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                unread.discard(message.partition())
            else:
                messages.append((message.partition(), message.key(), json.loads(message.value())))
        consumer.close()
        return messages


@contextmanager
def running_broker():
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(folder)
        broker.start()
        try:
            yield broker
        finally:
            broker.kill()


class Registry:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}/apis/ccompat/v6"

    def call(self, path, body=None):
        headers = {"Content-Type": "application/vnd.schemaregistry.v1+json"}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            return json.load(response)

    def is_up(self):
        try:
            return self.call("/subjects") is not None
        except OSError:
            return False

    def register(self, schema):
        return self.call(f"/subjects/{uuid.uuid4().hex}/versions", {"schema": json.dumps(schema)})["id"]


@contextmanager
def running_registry():
    port = free_port()
    settings = ["-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    with tempfile.TemporaryDirectory() as folder:
        jar = next(JARS.glob("registry/*-runner.jar"))
        process = subprocess.Popen([*JAVA, *settings, "-jar", jar], cwd=folder, stdout=subprocess.DEVNULL)
        try:
            registry = Registry(port)
            eventually(registry.is_up, 120)
            yield registry
        finally:
            process.kill()
            process.wait()
