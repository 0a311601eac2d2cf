-- Runs before a health script. Takes away what reaches outside or escapes the limits, and adds
-- what scripts written for Lua 5.1 expect.
local exhausted = ...
local raw_pcall, raw_setmetatable, raw_rep = pcall, setmetatable, string.rep

os = { time = os.time, date = os.date, difftime = os.difftime }
dofile, loadfile, load, loadstring, collectgarbage, xpcall, string.dump = nil
print = function() end
unpack = table.unpack
table.getn = function(list) return #list end

local libraries = { os = os, string = string, table = table, math = math }
require = function(name) return libraries[name] or error("there is no module " .. tostring(name), 2) end

-- A script must not catch the error that stops it.
local function unless_exhausted(...)
  if exhausted() then error("stopped") end
  return ...
end
pcall = function(...) return unless_exhausted(raw_pcall(...)) end

-- Instructions are not counted in a finalizer, nor in a library's own loop.
setmetatable = function(object, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then error("__gc is not allowed", 2) end
  return raw_setmetatable(object, meta)
end
string.rep = function(text, count, separator)
  if text == "" and (separator or "") == "" then return "" end
  return raw_rep(text, count, separator)
end
