function result = generic(command, target, parameters, arrays)
% The gateway, for a generic call's two structs. Octave would copy arrays that stayed in a struct.
if isempty(arrays), arrays = struct(); end
pairs = [strcat('@', fieldnames(arrays)), struct2cell(arrays)]';
result = gateway(command, target, '', parameters, pairs{:});
end
