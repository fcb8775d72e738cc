-- Posts the lines of a file in turn, and prints the outcome as JSON.
local requests, position = {}, 0

function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format('{"rate": %f, "p99": %f, "longest": %f, "errors": %d}\n',
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, latency.max / 1000,
    e.connect + e.read + e.write + e.status + e.timeout))
end
