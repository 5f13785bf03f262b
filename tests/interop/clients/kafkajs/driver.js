// The driver of kafkajs; ../../drivers.py describes its command line. It only writes, as its consumer needs a group.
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

async function main([bootstrap, topic, , ...names]) {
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

main(process.argv.slice(2));
