// Usage: node kinesis_server.js
// Serves kinesalite on a free loopback port, and prints its address. Its own command would listen on every interface.
const server = require('kinesalite')({ createStreamMs: 0 });

server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
