// The driver of kafkajs; ../../drivers.py describes its command line. It reads only in a group.
const { readFileSync } = require("node:fs");
const { CompressionTypes, Kafka, Partitioners, logLevel } = require("kafkajs");

const codecs = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP };
const decode = (field) => (field === "-" ? null : Buffer.from(field, "hex"));

function parse(line) {
  const [timestamp, key, value, ...rest] = line.split(",");
  const headers = {};
  for (let i = 0; i < rest.length; i += 2) (headers[decode(rest[i])] ??= []).push(decode(rest[i + 1]));
  return { timestamp: Number(timestamp), key: decode(key), value: decode(value), headers };
}

async function write([bootstrap, topic, , ...names]) {
  const records = readFileSync(0, "utf8").trimEnd().split("\n").map(parse);
  const kafka = new Kafka({ brokers: bootstrap.split(","), logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  for (const [partition, name] of names.entries()) {
    const messages = records.map((record) => ({ ...record, partition }));
    await producer.send({ topic, compression: codecs[name], messages });
  }
  await producer.disconnect();
}

async function join([bootstrap, topic, groupId, , count]) {
  const kafka = new Kafka({ brokers: bootstrap.split(","), logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 50 });
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  const next = new Map();
  let left = Number(count);
  await new Promise((resolve) => {
    const eachMessage = async ({ partition, message }) => {
      console.log(`${partition},${message.offset},${message.value}`);
      next.set(partition, { topic, partition, offset: String(Number(message.offset) + 1) });
      if (--left === 0) resolve();
    };
    consumer.run({ autoCommit: false, eachMessage });
  });
  await consumer.commitOffsets([...next.values()]);
  await consumer.disconnect();
}

async function transact([bootstrap, topic, groupId, output, partitions, transactionalId, ...steps]) {
  const kafka = new Kafka({ brokers: bootstrap.split(","), logLevel: logLevel.NOTHING });
  const settings = { transactionalId, maxInFlightRequests: 1, createPartitioner: Partitioners.DefaultPartitioner };
  const [first, second] = [kafka.producer(settings), kafka.producer(settings)];
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 50 });
  const clients = [first, second, consumer];
  await Promise.all(clients.map((client) => client.connect()));
  await consumer.subscribe({ topics: [topic], fromBeginning: true });

  async function take(step, partition, { offset, value }) {
    const transaction = await first.transaction();
    const messages = Array.from({ length: Number(partitions) }, (_, partition) => ({ partition, value }));
    await transaction.send({ topic: output, messages });
    const following = { partition, offset: String(Number(offset) + 1) };
    await transaction.sendOffsets({ consumerGroupId: groupId, topics: [{ topic, partitions: [following] }] });
    if (step === "commit") {
      await transaction.commit();
    } else if (step === "abort") {
      await transaction.abort();
      consumer.seek({ topic, partition, offset });
    } else {
      await second.transaction(); // Only now does it ask for the transactional id.
      await transaction.commit().catch((error) => {
        if (error.type !== "INVALID_PRODUCER_EPOCH") throw error;
        console.log("fenced");
      });
    }
  }

  await new Promise((resolve, reject) => {
    const eachMessage = async ({ partition, message }) => {
      if (steps.length > 0) await take(steps.shift(), partition, message).catch(reject);
      if (steps.length === 0) resolve();
    };
    consumer.run({ autoCommit: false, eachMessage });
  });
  await Promise.all(clients.map((client) => client.disconnect()));
}

const words = process.argv.slice(2);
const verb = { join, transact }[words[0]];
verb ? verb(words.slice(1)) : write(words);
